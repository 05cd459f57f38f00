package objects

import (
	"net"
	"net/url"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/settings"
)

// The names start with the protocol, so that a service mesh passes the bytes through untouched.
const (
	clientPortName  = "tcp-redis"
	primaryPortName = "tcp-primary"
	httpPortName    = "tcp-metrics"
)

// AuthPasswordKey is the password's key in the Secret that applications read.
const AuthPasswordKey = "password"

// Passwords are those of the application's account and of the operator's.
type Passwords struct{ Application, Operator string }

// Host is the fully qualified name of the primary's Service.
func (b Builder) Host() string {
	return b.names().PrimaryService() + "." + b.Cluster.Namespace + ".svc." + b.Platform.ClusterDomain
}

// PrimaryService targets a port on which only a primary accepts, so that no client sticks to a replica.
func (b Builder) PrimaryService() *corev1.Service {
	service := b.service(b.names().PrimaryService(), primaryPortName)
	service.Spec.Selector[redkitev1.RoleLabel] = redkitev1.RolePrimary
	return service
}

// ReplicasService leads to the primary while there is no replica, so that readers work in every mode.
func (b Builder) ReplicasService() *corev1.Service {
	service := b.service(b.names().ReplicasService(), clientPortName)
	service.Spec.Selector[redkitev1.RoleLabel] = redkitev1.RolePrimary
	return service
}

// HeadlessService names every member, ready or not.
func (b Builder) HeadlessService() *corev1.Service {
	service := b.service(b.names().HeadlessService(), clientPortName)
	service.Spec.ClusterIP = corev1.ClusterIPNone
	service.Spec.PublishNotReadyAddresses = true
	service.Spec.Ports = append(service.Spec.Ports, servicePort(httpPortName, settings.HTTPPort, httpPortName))
	return service
}

func (b Builder) service(name, target string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: b.meta(name),
		Spec: corev1.ServiceSpec{
			Selector:       b.labels(),
			IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack),
			Ports:          []corev1.ServicePort{servicePort(clientPortName, settings.ClientPort, target)},
		},
	}
}

func servicePort(name string, port int32, target string) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromString(target)}
}

// AuthSecret tells an application how to connect.
func (b Builder) AuthSecret(password string) *corev1.Secret {
	const username = "default"
	port := strconv.Itoa(settings.ClientPort)
	uri := url.URL{Scheme: "redis", Host: net.JoinHostPort(b.Host(), port)}
	data := map[string][]byte{"host": []byte(b.Host()), "port": []byte(port)}
	if !b.Cluster.Spec.Auth.Disabled {
		uri.User = url.UserPassword(username, password)
		data["username"], data[AuthPasswordKey] = []byte(username), []byte(password)
	}
	data["uri"] = []byte(uri.String())
	return &corev1.Secret{ObjectMeta: b.retainedMeta(b.names().AuthSecret()), Data: data}
}

// InternalSecret holds the passwords that members read. Being a copy, it keeps them running
// whatever happens to the Secret that the application's password came from.
func (b Builder) InternalSecret(passwords Passwords) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: b.retainedMeta(b.names().InternalSecret()),
		Data: map[string][]byte{
			settings.PasswordFile:         []byte(passwords.Application),
			settings.OperatorPasswordFile: []byte(passwords.Operator),
		},
	}
}

// StoredPasswords reads an InternalSecret, which may be nil.
func StoredPasswords(internal *corev1.Secret) Passwords {
	if internal == nil {
		return Passwords{}
	}
	return Passwords{
		Application: string(internal.Data[settings.PasswordFile]),
		Operator:    string(internal.Data[settings.OperatorPasswordFile]),
	}
}
